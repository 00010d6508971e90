// Descriptions come from users' files. Their HTML stays text, and no picture is fetched.

import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { BrowserLink } from "./ExternalLink";

const PLUGINS = [remarkGfm];
const IN_A_LINE = ["strong", "em", "del", "code"];

const COMPONENTS: Components = {
  a: ({ href = "", children }) =>
    /^https?:\/\//i.test(href) ? <BrowserLink url={href}>{children}</BrowserLink> : children,
  img: ({ alt }) => alt,
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

export function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
}

/** For a row of a list, which is a link itself. */
export const MarkdownLine = memo(function MarkdownLine({ text }: { text: string }) {
  return (
    <span className="markdown">
      <ReactMarkdown allowedElements={IN_A_LINE} unwrapDisallowed>
        {text}
      </ReactMarkdown>
    </span>
  );
});
