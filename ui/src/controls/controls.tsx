import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useId } from "preact/hooks";

type IconButtonProps = { icon: LucideIcon; label: string } & JSX.IntrinsicElements["button"];

export function IconButton({ icon: Icon, label, ...button }: IconButtonProps) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} {...button}>
      <Icon />
    </button>
  );
}

type FieldProps = { label: string; hint?: ComponentChildren; error?: string } & JSX.IntrinsicElements["input"];

export function Field({ label, hint, error, ...input }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        aria-describedby={`${id}-note`}
        aria-invalid={Boolean(error)}
        autocomplete="off"
        autocapitalize="none"
        spellcheck={false}
        {...input}
      />
      <div id={`${id}-note`}>
        {error ? (
          <p class="error-text" role="alert">
            {error}
          </p>
        ) : (
          hint && <p class="hint">{hint}</p>
        )}
      </div>
    </div>
  );
}

interface SwitchProps {
  label: string;
  detail?: string;
  on: boolean;
  /** Stands beside the label. */
  mark?: ComponentChildren;
  onChange: (on: boolean) => void;
}

export function Switch({ label, detail, on, mark, onChange }: SwitchProps) {
  const id = useId();
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-checked={on}
      aria-labelledby={id}
      aria-describedby={detail && `${id}-detail`}
      onClick={() => onChange(!on)}
    >
      <span class="row">
        <span id={id} class="switch-label">
          {label}
        </span>
        {mark}
      </span>
      <span class="switch-track" />
      {detail && (
        <span id={`${id}-detail`} class="hint">
          {detail}
        </span>
      )}
    </button>
  );
}

interface ChoiceProps<T extends string> {
  label: string;
  options: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
}

/** A row of radio buttons drawn as one segmented control. */
export function Choice<T extends string>({ label, options, value, onChange }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {(Object.keys(options) as T[]).map((option) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {options[option]}
        </label>
      ))}
    </div>
  );
}

/** A form whose submission stays in the page. */
export function Form({ onSubmit, ...form }: { onSubmit: () => unknown; class?: string; children: ComponentChildren }) {
  const submit = (event: Event) => {
    event.preventDefault();
    onSubmit();
  };
  return <form class="stack" onSubmit={submit} {...form} />;
}
