import type { Client } from "bida";
import type { RefObject } from "preact";
import { useLive } from "../kit";

/** Whether the server takes files. Its limits come with each connection, so this follows the status. */
export function useTakesFiles(client: Client): boolean {
  useLive(client.status);
  return client.limits.fileBytes > 0;
}

interface Props {
  /** A visible button opens the picker by clicking this. */
  input: RefObject<HTMLInputElement>;
  accept?: string;
  multiple?: boolean;
  onChoose: (files: File[]) => void;
}

export function FileInput({ input, onChoose, ...attributes }: Props) {
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const files = [...(currentTarget.files ?? [])];
    // Otherwise choosing the same file again would be no change.
    currentTarget.value = "";
    if (files.length > 0) onChoose(files);
  };
  return <input ref={input} type="file" hidden onChange={onChange} {...attributes} />;
}
