import { type Signal, useSignal } from "@preact/signals";
import type { ComponentChildren, HTMLAttributes, Ref, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { classes } from "./format.ts";
import { post } from "./host.ts";
import { spendKey } from "./once.ts";
import { asking } from "./store.ts";
import { holdPlace } from "./transcript/follow.ts";

/** With a `label`, the icon says something that the text beside it does not. */
export function Icon({ name, label, tone }: { name: string; label?: string; tone?: string }): VNode {
  const style = classes(`codicon codicon-${name}`, name === "loading" && "spinning", tone);
  return label ? (
    <i class={style} role="img" aria-label={label} title={label} />
  ) : (
    <i class={style} aria-hidden="true" />
  );
}

interface ButtonProps {
  label: string;
  icon?: string;
  title?: string;
  look?: "primary" | "secondary" | "quiet";
  disabled?: boolean;
  onClick(event: MouseEvent): void;
  onContextMenu?(): void;
}

export function Button({ label, icon, look = "quiet", ...rest }: ButtonProps): VNode {
  return (
    <button type="button" class={`button ${look}`} {...rest}>
      {icon && <Icon name={icon} />}
      <span>{label}</span>
    </button>
  );
}

export function IconButton({
  label,
  icon,
  title = label,
  look = "quiet",
  ...rest
}: ButtonProps & { icon: string }): VNode {
  return (
    <button type="button" class={`button icon ${look}`} aria-label={label} title={title} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text(): string }): VNode {
  const copied = useSignal(false);
  const copy = (): void => {
    post({ type: "copy", text: text() });
    copied.value = true;
    setTimeout(() => (copied.value = false), 1500);
  };
  return <IconButton icon={copied.value ? "check" : "copy"} label={copied.value ? "Copied" : label} onClick={copy} />;
}

/** The button that opens and closes a fold. */
export function Toggle(props: { open: boolean; onToggle(open: boolean): void; children: ComponentChildren }): VNode {
  const toggle = (): void => {
    holdPlace();
    props.onToggle(!props.open);
  };
  return (
    <button type="button" class="line toggle" aria-expanded={props.open} onClick={toggle}>
      {props.children}
      <Icon name={props.open ? "chevron-down" : "chevron-right"} tone="chevron" />
    </button>
  );
}

/** `children` is not called while the fold is closed. */
export function Fold(props: {
  open: Signal<boolean>;
  summary: ComponentChildren;
  children(): ComponentChildren;
}): VNode {
  const { open } = props;
  return (
    <div>
      <Toggle open={open.value} onToggle={(value) => (open.value = value)}>
        {props.summary}
      </Toggle>
      {open.value && <div class="unfolded">{props.children()}</div>}
    </div>
  );
}

/** Shows the first few lines of something long, and the rest on demand. */
export function Clamp({ open, children }: { open: Signal<boolean>; children: ComponentChildren }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const overflows = useSignal(false);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const observer = new ResizeObserver(() => (overflows.value = element.scrollHeight > element.clientHeight + 2));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const toggle = (): void => {
    holdPlace();
    open.value = !open.value;
  };
  return (
    <div>
      <div ref={box} class={classes(!open.value && "clamped", !open.value && overflows.value && "fading")}>
        {children}
      </div>
      {(open.value || overflows.value) && (
        <button type="button" class="link more" aria-expanded={open.value} onClick={toggle}>
          {open.value ? "Show less" : "Show more"}
        </button>
      )}
    </div>
  );
}

export function Banner(props: {
  level: "info" | "warning" | "error";
  text: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class={`banner ${props.level}`}>
      <Icon name={props.level} label={props.level} />
      <div>
        <div class="plain">{props.text}</div>
        <div class="actions">{props.children}</div>
      </div>
    </div>
  );
}

/** A bar filled to `share`, which is from 0 to 1. */
export function Meter({ share, label }: { share: number; label: string }): VNode {
  return (
    <div class="meter" role="img" aria-label={label} title={label}>
      <div style={{ width: `${Math.min(1, Math.max(0, share)) * 100}%` }} />
    </div>
  );
}

/** True for the keys with which an input method picks or confirms a word. Safari marks the last one only by its code. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

export function isAcceptKey({ key, ctrlKey, metaKey }: KeyboardEvent): boolean {
  return key === "Enter" && (ctrlKey || metaKey);
}

/** An open question takes its key, whatever a text box holds. */
export function isForQuestion(event: KeyboardEvent): boolean {
  return isAcceptKey(event) && asking.peek();
}

/** A small text box inside the transcript. It is open while `text` is a string. */
export function InlineEditor(props: {
  text: Signal<string | undefined>;
  label: string;
  action: string;
  onSubmit(text: string): void;
}): VNode {
  const { text } = props;
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const cancel = (): void => {
    box.current?.closest<HTMLElement>("[role=log]")?.focus({ preventScroll: true });
    text.value = undefined;
  };
  const submit = (): void => {
    if (text.value?.trim()) props.onSubmit(text.value);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event) || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
    if (isForQuestion(event)) return;
    event.preventDefault();
    spendKey();
    if (event.key === "Enter") submit();
    else cancel();
  };
  return (
    <div class="input-box">
      <textarea
        ref={box}
        rows={1}
        aria-label={props.label}
        placeholder={props.label}
        value={text.value}
        onInput={(event) => (text.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="actions end">
        <Button label="Cancel" onClick={cancel} />
        <Button label={props.action} look="primary" onClick={submit} />
      </div>
    </div>
  );
}

/** A box that may scroll, and that the keyboard can therefore reach. */
export function Scroller(props: HTMLAttributes<HTMLDivElement> & { box?: Ref<HTMLDivElement> }): VNode {
  const { box, ...rest } = props;
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the focus so that the arrow keys can scroll it.
  return <div ref={box} tabIndex={0} {...rest} />;
}
