import { Avatar } from "../controls/avatar";
import { useText } from "../i18n";
import { Identity } from "../people/identity";
import type { Completion } from "./use-completion";

/** The people who match what follows an `@`, above the text field. */
export function MentionPicker({ completion: { listId, candidates, activeIndex, pick } }: { completion: Completion }) {
  const text = useText().composer;
  return (
    <>
      <p class="visually-hidden" aria-live="polite">
        {candidates.length > 0 && text.candidates(candidates.length)}
      </p>
      {candidates.length > 0 && (
        // Pressing an option must leave the focus in the field, and a phone's keyboard up.
        <ul
          id={listId}
          class="picker"
          role="listbox"
          aria-label={text.mention}
          onMouseDown={(event) => event.preventDefault()}
        >
          {candidates.map((person, index) => (
            <li
              key={person.user}
              id={`${listId}-${index}`}
              class="row"
              role="option"
              aria-selected={index === activeIndex}
              onClick={() => pick(person)}
            >
              <Avatar {...person} size="small" />
              <Identity person={person} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
