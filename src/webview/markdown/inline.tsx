import type { MarkedToken, Token } from "marked";
import type { ComponentChild, ComponentChildren, VNode } from "preact";
import type { FileLocation } from "../../fusion/model/tool-call.ts";
import { post } from "../host.ts";
import { relative } from "../paths.ts";
import { fileOfCode, fileOfLink, isWebAddress } from "./links.ts";

export function FileLink({ path, line, children }: FileLocation & { children: ComponentChildren }): VNode {
  const open = (event: Event): void => {
    event.preventDefault();
    // VS Code would otherwise follow the address itself.
    event.stopPropagation();
    post({ type: "open-file", path, line });
  };
  return (
    <a href={`#${encodeURIComponent(path.toWellFormed())}`} title={line ? `${path}:${line}` : path} onClick={open}>
      {typeof children === "string" ? relative(children) : children}
    </a>
  );
}

/** A web address opens through VS Code, which asks first. What is neither that nor a file stays text. */
export function Link({ href, children }: { href: string; children: ComponentChildren }): VNode {
  if (isWebAddress(href)) {
    return (
      <a href={href} title={href}>
        {children}
      </a>
    );
  }
  const file = fileOfLink(href);
  return file ? <FileLink {...file}>{children}</FileLink> : <span>{children}</span>;
}

/** Decodes HTML entities one at a time, so that the HTML parser never sees the agent's other text. */
function decodeEntities(text: string): string {
  const decode = (entity: string): string =>
    new DOMParser().parseFromString(`<body>${entity}`, "text/html").body.textContent;
  return text.replace(/&[a-z][a-z\d]{1,31};/gi, decode);
}

export function drawInline(tokens: Token[], inLink = false): ComponentChild[] {
  return (tokens as MarkedToken[]).map((token) => drawToken(token, inLink));
}

function drawToken(token: MarkedToken, inLink: boolean): ComponentChild {
  switch (token.type) {
    case "text":
      return token.tokens ? drawInline(token.tokens, inLink) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "strong":
      return <strong>{drawInline(token.tokens, inLink)}</strong>;
    case "em":
      return <em>{drawInline(token.tokens, inLink)}</em>;
    case "del":
      return <del>{drawInline(token.tokens, inLink)}</del>;
    case "br":
      return <br />;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled aria-label="Done" />;
    case "codespan": {
      const file = inLink ? undefined : fileOfCode(token.text);
      return <code>{file ? <FileLink {...file}>{token.text}</FileLink> : token.text}</code>;
    }
    case "link":
      return <Link href={decodeEntities(token.href)}>{token.text ? drawInline(token.tokens, true) : token.href}</Link>;
    case "image":
      // Fetching an image would tell its server whatever the agent put into the address.
      return inLink ? token.text : <Link href={decodeEntities(token.href)}>{token.text || token.href}</Link>;
    default:
      return token.raw;
  }
}
