// Syntax colours as plain data, so that they can be laid over the engine's word marks.

import type { RootContent } from "hast";
import { refractor } from "refractor/core";
import dax from "refractor/dax";
import json from "refractor/json";
import powerquery from "refractor/powerquery";
import python from "refractor/python";
import sql from "refractor/sql";
import yaml from "refractor/yaml";
import type { DiffSpan, Language } from "../api/bindings";

[dax, json, powerquery, python, sql, yaml].forEach((syntax) => refractor.register(syntax));

// dbt's SQL is a Jinja template. Without this, SQL's rules read `{#` as the start of a line comment.
refractor.languages.dbt = {
  "jinja-comment": { pattern: /\{#[\s\S]*?#\}/, alias: "comment", greedy: true },
  jinja: {
    pattern: /\{\{[\s\S]*?\}\}|\{%[\s\S]*?%\}/,
    greedy: true,
    inside: {
      string: /"[^"\n]*"|'[^'\n]*'/,
      delimiter: /^\{[{%]-?|-?[}%]\}$/,
      keyword: /\b(?:if|elif|else|endif|for|endfor|in|set|macro|endmacro|not|and|or)\b/,
      function: /\b\w+(?=\()/,
    },
  },
  ...refractor.languages.sql,
};

export type Syntax = Language | "yaml" | "json" | "text";
export type Colour = "comment" | "keyword" | "string" | "number" | "callee";
export type Token = { text: string; colour?: Colour; marked?: boolean };

const GRAMMARS: Partial<Record<Syntax, string>> = { sql: "dbt", m: "powerquery" };
const COLOURS: Record<string, Colour | undefined> = {
  comment: "comment",
  keyword: "keyword",
  string: "string",
  number: "number",
  boolean: "number",
  delimiter: "number",
  function: "callee",
  key: "callee",
  property: "callee",
};

/** Longer code is shown plain: colouring it would stall the window. */
const MAX_COLOURED_CHARS = 100_000;

export function syntaxOf(path: string): Syntax {
  if (/\.sql$/i.test(path)) return "sql";
  if (/\.ya?ml$/i.test(path)) return "yaml";
  return /\.py$/i.test(path) ? "python" : "text";
}

function flatten(nodes: RootContent[], inherited?: Colour): Token[] {
  return nodes.flatMap((node) => {
    if (node.type === "text") return [{ text: node.value, colour: inherited }];
    if (node.type !== "element") return [];
    const classes = Array.isArray(node.properties.className) ? node.properties.className : [];
    const own = classes.map((name) => COLOURS[name]).find(Boolean);
    return flatten(node.children, own ?? inherited);
  });
}

/** Colours the whole text first, so that a comment or a Jinja block may span lines. */
export function highlightLines(code: string, syntax: Syntax): Token[][] {
  const tokens =
    syntax === "text" || code.length > MAX_COLOURED_CHARS
      ? [{ text: code }]
      : flatten(refractor.highlight(code, GRAMMARS[syntax] ?? syntax).children);
  const lines: Token[][] = [[]];
  for (const token of tokens) {
    token.text.split("\n").forEach((text, index) => {
      if (index > 0) lines.push([]);
      if (text) lines.at(-1)?.push({ ...token, text });
    });
  }
  return lines;
}

/** Cuts a line's tokens where the engine's marks start and end. Both cover the same text. */
export function withMarks(tokens: Token[], spans: DiffSpan[]): Token[] {
  const rest = tokens.map((token) => ({ ...token })).reverse();
  const pieces: Token[] = [];
  for (const { text, marked } of spans) {
    for (let at = 0; at < text.length;) {
      const token = rest.pop() ?? { text: text.slice(at) };
      const length = Math.min(token.text.length, text.length - at);
      pieces.push({ text: text.slice(at, at + length), colour: token.colour, marked });
      if (length < token.text.length) rest.push({ ...token, text: token.text.slice(length) });
      at += length;
    }
  }
  return pieces;
}

const INVISIBLE = /((?!\t)[\p{Cc}\p{Cf}\u2028\u2029])/u;

/** Splits out characters that draw nothing or reorder text, so that a diff cannot hide them. */
export function revealHidden(text: string): { text: string; hidden: boolean }[] {
  return text.split(INVISIBLE).flatMap((part, index) => {
    const hidden = index % 2 === 1;
    const codePoint = () => (part.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    return part ? [{ text: hidden ? `U+${codePoint()}` : part, hidden }] : [];
  });
}
