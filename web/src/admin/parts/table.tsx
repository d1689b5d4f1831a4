import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  columns: Record<string, string>;
  /** The rows. */
  children: ComponentChildren;
}

/** On a narrow screen it scrolls sideways, so the keyboard must be able to reach it. */
export function Table({ label, columns, children }: Props) {
  return (
    <div class="panel table" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {Object.entries(columns).map(([key, title]) => (
              <th key={key} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
