import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { PostgreSQL, sql } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import {
  Decoration,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  MatchDecorator,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { syntaxOf } from "../lib/highlight";

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, class: "text-muted" },
  { tag: [tags.keyword, tags.typeName], class: "text-keyword" },
  { tag: tags.string, class: "text-string" },
  { tag: [tags.number, tags.bool, tags.null], class: "text-number" },
  { tag: [tags.propertyName, tags.standard(tags.name)], class: "text-callee" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--text-xs)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": {
    fontFamily: "var(--font-mono)",
    fontVariantLigatures: "none",
    lineHeight: "1.25rem",
  },
  "&.cm-editor .cm-content": { caretColor: "var(--color-ink)" },
  "&.cm-editor :is(.cm-gutters, .cm-panels)": {
    background: "var(--color-sunken)",
    color: "var(--color-faint)",
    borderColor: "var(--color-line)",
  },
  "&.cm-editor .cm-activeLine": {
    background: "color-mix(in srgb, var(--color-ink) 4%, transparent)",
  },
  "&.cm-editor .cm-button": { background: "var(--color-raised)" },
});

const jinja = new MatchDecorator({
  regexp: /\{\{.*?\}\}|\{%.*?%\}/g,
  decoration: Decoration.mark({ class: "rounded-xs bg-accent-soft" }),
});
const MARK_JINJA = ViewPlugin.define(
  (view) => ({
    marks: jinja.createDeco(view),
    update(change: ViewUpdate) {
      this.marks = jinja.updateDeco(change, this.marks);
    },
  }),
  { decorations: ({ marks }) => marks },
);

type Props = { path: string; initial: string; onChange: (text: string) => void };

/** It owns its text, so give it another `key` to start afresh. Tab leaves it, as any other field. */
export default function CodeEditor({ path, initial, onChange }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const [doc] = useState(initial);
  const report = useEffectEvent(onChange);
  useEffect(() => {
    const syntax = syntaxOf(path);
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc,
      extensions: [
        // The content security policy takes no style element without the page's own nonce.
        EditorView.cspNonce.of(document.querySelector("style")?.nonce ?? ""),
        EditorView.contentAttributes.of({ "aria-label": path }),
        EditorView.updateListener.of(
          ({ docChanged, state }) => docChanged && report(state.doc.toString()),
        ),
        syntax === "sql"
          ? [sql({ dialect: PostgreSQL }), indentUnit.of("    ")]
          : syntax === "yaml"
            ? yaml()
            : [],
        [lineNumbers(), history(), bracketMatching(), indentOnInput(), EditorView.lineWrapping],
        [highlightActiveLine(), highlightSpecialChars(), highlightSelectionMatches(), MARK_JINJA],
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        syntaxHighlighting(COLOURS),
        THEME,
      ],
    });
    view.focus();
    return () => view.destroy();
  }, [path, doc]);
  return <div ref={parent} className="h-full" />;
}
