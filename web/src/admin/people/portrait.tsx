import { Avatar } from "bida-ui/controls/avatar.tsx";
import type { Person } from "bida-ui/people/person.ts";
import { query } from "../api/requests";
import { useLoad } from "../api/use-load";

/** The host of a picture that is kept elsewhere. Loading it would tell that host who is looking, and when. */
export function foreignHostOf({ avatar }: Person): string | undefined {
  return avatar === undefined || /^data:/i.test(avatar) ? undefined : new URL(avatar).host;
}

function Uploaded({ person, file }: { person: Person; file: string }) {
  const link = useLoad((signal) => query("file.link", { file }, signal));
  return <Avatar user={person.user} name={person.name} avatar={link.state === "done" ? link.value.url : undefined} />;
}

/** A user's picture. One on another host is loaded only with `loadsForeign`. */
export function Portrait({ person, loadsForeign }: { person: Person; loadsForeign: boolean }) {
  if (person.avatarFile !== undefined) return <Uploaded person={person} file={person.avatarFile} />;
  const isWithheld = foreignHostOf(person) !== undefined && !loadsForeign;
  return <Avatar user={person.user} name={person.name} avatar={isWithheld ? undefined : person.avatar} />;
}
