import { breakItText } from "../i18n/break-it";

export function Glossary() {
  const text = breakItText();
  return (
    <section class="glossary" aria-label={text.glossary}>
      <dl>
        {Object.entries(text.terms).map(([term, meaning]) => (
          <div key={term}>
            <dt>
              <code>{term}</code>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
