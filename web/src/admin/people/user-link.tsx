import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Identity } from "bida-ui/people/identity.tsx";
import { DELETED_USER, nameWithId, type Person } from "bida-ui/people/person.ts";
import type { ComponentChildren } from "preact";
import { linkTo } from "../route";
import { named } from "./profiles";

/** A user within a line of text. The id is always there, since anyone may take any name. */
export function UserLink({ user }: { user: string }) {
  const person = named(user);
  if (user === DELETED_USER) return <span>{person.name}</span>;
  return (
    <a class="user-link" href={linkTo({ page: "user", user })}>
      <bdi>{nameWithId(person)}</bdi>
    </a>
  );
}

/** A user as an entry of a list, with `children` beside the id. It loads no picture. */
export function UserEntry({ person, children }: { person: Person; children?: ComponentChildren }) {
  return (
    <a class="entry" href={linkTo({ page: "user", user: person.user })}>
      <Avatar user={person.user} name={person.name} size="small" />
      <Identity person={person}>{children}</Identity>
    </a>
  );
}
