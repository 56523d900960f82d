import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { ShownAttachment } from "../../fusion/model/events.ts";
import type { UserEntry } from "../../fusion/model/state.ts";
import { Clamp, Icon, IconButton, InlineEditor } from "../controls.tsx";
import { post, request, requestOnce, runCommand, showFailure } from "../host.ts";
import { relative } from "../paths.ts";
import { isChat, kept, watchEntry } from "../store.ts";
import { Output } from "./output.tsx";

/** As much as can fill the clamped box, so that a pasted log costs nothing until it is opened. */
const CLAMPED_LENGTH = 2000;

function Picture({ attachment: { label, mimeType, body } }: { attachment: ShownAttachment }): VNode | null {
  const base64 = useSignal(body.ref ? undefined : body.preview);
  useEffect(() => {
    if (body.ref) request({ type: "read-body", ref: body.ref }).then((data) => (base64.value = data), showFailure);
  }, [body.ref]);
  return base64.value ? (
    <img class="picture" alt={label} title={label} src={`data:${mimeType};base64,${base64.value}`} />
  ) : null;
}

function TextAttachment({ attachment }: { attachment: ShownAttachment }): VNode {
  const { label, body } = attachment;
  const open = kept(attachment, "open", false);
  const show = (): void => {
    if (body.ref) post({ type: "open-body", ref: body.ref, name: label });
    else open.value = !open.value;
  };
  return (
    <>
      <button type="button" class="chip" title={label} onClick={show}>
        <Icon name="attach" />
        <span>{relative(label)}</span>
      </button>
      {open.value && <Output body={body} name={label} />}
    </>
  );
}

function fork(target: { turnId: string; text?: string }): void {
  void requestOnce({ type: "command", name: "fork", target });
}

export function UserMessage({ entry }: { entry: UserEntry }): VNode {
  watchEntry(entry);
  const turnId = entry.id;
  const edited = kept<string | undefined>(entry, "edited", undefined);
  const open = kept(entry, "open", false);
  if (edited.value !== undefined) {
    return (
      <InlineEditor
        text={edited}
        label="Edit, and resend in a fork"
        action="Resend"
        onSubmit={(text) => fork({ turnId, text })}
      />
    );
  }
  return (
    <article class="bubble" aria-label="You">
      {entry.to === "sidekick" && <div class="caption">To the sidekick</div>}
      {entry.unsent && <div class="caption">Not sent</div>}
      <Clamp open={open}>
        <div class="plain">{open.value ? entry.text : entry.text.slice(0, CLAMPED_LENGTH)}</div>
      </Clamp>
      {entry.attachments.length > 0 && (
        <div class="chips">
          {entry.attachments.map((attachment, index) =>
            attachment.mimeType ? (
              <Picture key={index} attachment={attachment} />
            ) : (
              <TextAttachment key={index} attachment={attachment} />
            ),
          )}
        </div>
      )}
      {isChat.value && (
        <div class="hover-tools">
          <IconButton icon="edit" label="Edit and resend" onClick={() => (edited.value = entry.text)} />
          <IconButton icon="repo-forked" label="Fork from here" onClick={() => fork({ turnId })} />
          {entry.before && (
            <IconButton
              icon="discard"
              label="Restore files to before this"
              onClick={() => runCommand("restore", { turnId })}
            />
          )}
        </div>
      )}
    </article>
  );
}
