import { X } from "lucide-preact";
import type { ComponentChildren, RefObject } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useText } from "../i18n";
import { IconButton } from "./controls";

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** Keeps a `<dialog>` modal for as long as it is rendered. The browser traps the focus, and gives it back afterwards. */
export function useModal(): RefObject<HTMLDialogElement> {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return dialog;
}

export function Dialog({ title, onClose, children }: DialogProps) {
  const text = useText();
  const dialog = useModal();
  const titleId = useId();
  const closeOnBackdrop = (event: MouseEvent) => {
    if (event.target === dialog.current) onClose();
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose} onMouseDown={closeOnBackdrop}>
      <div class="dialog-body stack" tabIndex={-1}>
        <div class="dialog-title">
          <h2 id={titleId}>
            <bdi>{title}</bdi>
          </h2>
          <IconButton icon={X} label={text.common.close} onClick={onClose} />
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface ConfirmProps {
  question: string;
  detail: string;
  action: string;
  onConfirm: () => void;
  onClose: () => void;
  /** What the question is about. */
  children?: ComponentChildren;
}

/** Asks before something that cannot be undone. */
export function Confirm({ question, detail, action, onConfirm, onClose, children }: ConfirmProps) {
  const text = useText();
  const confirm = () => {
    onClose();
    onConfirm();
  };
  return (
    <Dialog title={question} onClose={onClose}>
      {children}
      <p class="soft">{detail}</p>
      <div class="button-row">
        <button type="button" class="button" autofocus onClick={onClose}>
          {text.common.cancel}
        </button>
        <button type="button" class="button danger" onClick={confirm}>
          {action}
        </button>
      </div>
    </Dialog>
  );
}
