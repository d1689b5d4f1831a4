import type { ComponentChildren } from "preact";
import { useText } from "../i18n";
import type { Person } from "./person";

/** A name, and below it the id unless the two are the same. `children` stand beside the id. */
export function Identity({ person: { user, name }, children }: { person: Person; children?: ComponentChildren }) {
  const text = useText().profile;
  return (
    <span class="identity grow">
      <span class="person one-line">
        <bdi>{name}</bdi>
      </span>
      <span class="identity-detail">
        {name !== user && (
          <span class="user-id hint">
            {text.id} <bdi>{user}</bdi>
          </span>
        )}
        {children}
      </span>
    </span>
  );
}
