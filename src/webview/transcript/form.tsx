import type { VNode } from "preact";
import type { FieldValue, FormField } from "../../fusion/model/questions.ts";

function Control({ field: { id, type, required, choices = [], initial, secret } }: { field: FormField }): VNode {
  if (type === "boolean") return <input type="checkbox" name={id} defaultChecked={initial === true} />;
  if (type === "text" || type === "number") {
    const common = { name: id, required, defaultValue: initial?.toString() };
    if (secret) return <input type="password" autocomplete="off" {...common} />;
    return type === "text" ? <input type="text" {...common} /> : <input type="number" step="any" {...common} />;
  }
  const picked = [initial].flat();
  return (
    <select name={id} required={required} multiple={type === "choices"}>
      {type === "choice" && <option value="">Choose…</option>}
      {choices.map(({ value, label }) => (
        <option key={value} value={value} selected={picked.includes(value)}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Field({ field }: { field: FormField }): VNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: `Control` draws it.
    <label class="field">
      <span>{field.label}</span>
      <Control field={field} />
      {field.description && <span class="caption">{field.description}</span>}
    </label>
  );
}

/** Leaves out the fields that were left empty. */
export function valuesOf(form: HTMLFormElement, fields: FormField[]): Record<string, FieldValue> {
  const data = new FormData(form);
  const pairs = fields.flatMap(({ id, type }): [string, FieldValue][] => {
    const values = data.getAll(id).map(String);
    if (type === "boolean") return [[id, values.length > 0]];
    if (!values[0]) return [];
    return [[id, type === "choices" ? values : type === "number" ? Number(values[0]) : values[0]]];
  });
  return Object.fromEntries(pairs);
}
