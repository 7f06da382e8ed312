import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isKeyWanted, key, Problem, useKey } from "../api";
import { current } from "../builds";
import type { Commands } from "../commands";

const copied = signal<{ title: string; text: string; remark: string } | null>(null);

/** The text is shown too, since a page that is not on HTTPS or loopback has no clipboard. */
export async function copy(title: string, text: string): Promise<void> {
  const isCopied = await navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  );
  copied.value = { title, text, remark: isCopied ? "Copied to the clipboard." : "Select it, and copy it." };
}

export function CopyButtons({ commands }: { commands: (() => Commands) | null }) {
  function show(title: string, language: keyof Commands): void {
    try {
      void copy(title, commands!()[language]);
    } catch (error) {
      copied.value = { title, text: "", remark: `There is no command yet: ${Problem.from(error).message}.` };
    }
  }
  return (
    <>
      <button type="button" disabled={!commands} onClick={() => show("With curl", "curl")}>
        Copy as curl
      </button>
      <button type="button" disabled={!commands} onClick={() => show("With Python", "python")}>
        Copy as Python
      </button>
    </>
  );
}

function Modal({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

function KeyDialog() {
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    useKey(String(new FormData(event.target as HTMLFormElement).get("key")).trim());
    current.retry();
  }
  return (
    <Modal title="API key" onClose={() => (isKeyWanted.value = false)}>
      <form onSubmit={submit}>
        <p>
          {key.value ? "The service refuses that key." : "This service needs a key."} It stays in this tab,
          and is never put in a link or a command.
        </p>
        <label>
          Key{" "}
          <input name="key" type="password" required pattern="\s*[!-~]+\s*" title="ASCII, with no spaces" />
        </label>{" "}
        <button class="primary">Use it</button>
      </form>
    </Modal>
  );
}

export function Dialogs() {
  if (isKeyWanted.value) return <KeyDialog />;
  if (!copied.value) return null;
  const { title, text, remark } = copied.value;
  return (
    <Modal title={title} onClose={() => (copied.value = null)}>
      {text && (
        <textarea
          readOnly
          aria-label="Copied text"
          wrap="off"
          value={text}
          rows={Math.min(20, text.split("\n").length + 1)}
        />
      )}
      <p class="actions">
        <span>{remark}</span>
        <button class="primary" onClick={(event) => event.currentTarget.closest("dialog")!.close()}>
          Close
        </button>
      </p>
    </Modal>
  );
}
