import type { ValuesOf } from "../../config/setting.js";
import { listOf } from "../../config/setting.js";
import type { Shape } from "../../model/facts.js";
import type { Detail, Finding } from "../../model/finding.js";
import { formatList, plural } from "../../model/format.js";
import type { Step, Trace } from "../../model/trace.js";
import type { Analyzer } from "./analyzer.js";
import { claimOwnCost, involving, totalClaimed } from "./waste.js";

export interface ViolationDetail extends Detail {
  contract: string;
  input: string[];
  output: string[];
}

const OPTIONS = {
  contracts: listOf(
    ({ z, name, names }) =>
      z.strictObject({ name, span_name: name.nullish(), required_input_fields: names, required_output_fields: names }),
    "The fields that spans of a name must have",
  ),
};

export type Contract = ValuesOf<typeof OPTIONS>["contracts"][number];

/** A span lacks a field that its contract requires. Contracts are checked on key paths, so payload size is no matter. */
export const specViolations: Analyzer<"spec_violations", typeof OPTIONS, ViolationDetail> = {
  key: "spec_violations",
  kind: "spec_violation",
  category: "waste",
  help: "A span that breaks a configured contract",
  options: OPTIONS,
  lesson: (tool) => `Give ${tool} every field that it requires.`,

  inTrace(trace, { contracts }) {
    return contracts.flatMap((contract) =>
      trace.steps
        .filter(({ name }) => name === (contract.span_name ?? contract.name))
        .flatMap((step) => check(trace, step, contract)),
    );
  },

  advise({ agent, subject, issues, detail }) {
    const fields = formatList([...detail.input, ...detail.output].map((field) => `\`${field}\``));
    return {
      title:
        detail.input.length > 0 ? `Always pass ${fields} to \`${subject}\`` : `Make \`${subject}\` return ${fields}`,
      cause: `${plural(issues, "call")} of \`${subject}\` by \`${agent}\` broke the contract \`${detail.contract}\`: ${describeMissing(detail)}.`,
      change:
        detail.input.length > 0
          ? `Mark ${fields} as required in the schema of \`${subject}\`, and validate the arguments before the call is made.`
          : `Validate the result of \`${subject}\` where it is produced, and fail there if ${fields} is missing.`,
      tests: [`Assert that a call of \`${subject}\` without ${fields} is rejected before any cost is incurred.`],
      arithmetic: `The own cost of the ${plural(issues, "span")} that broke the contract.`,
    };
  },
};

function describeMissing({ input, output }: ViolationDetail): string {
  const sides = Object.entries({ input, output }).filter(([, fields]) => fields.length > 0);
  return sides.map(([side, fields]) => `the ${side} lacks ${formatList(fields)}`).join(", and ");
}

/** Undefined when the shape cannot tell. A key may itself hold dots. */
export function lacks(shape: Shape | undefined, path: string, isTop = true): boolean | undefined {
  if (shape === undefined || shape === "opaque" || (shape === "array" && !isTop)) return undefined;
  if (typeof shape === "string") return true;
  if (Object.hasOwn(shape, path)) return shape[path] === "missing";
  for (let dot = path.indexOf("."); dot >= 0; dot = path.indexOf(".", dot + 1)) {
    const key = path.slice(0, dot);
    if (Object.hasOwn(shape, key)) return lacks(shape[key], path.slice(dot + 1), false);
  }
  return true;
}

function check(trace: Trace, step: Step, contract: Contract): Finding<ViolationDetail>[] {
  const named: string[] = step.error?.missing ?? [];
  const input = contract.required_input_fields.filter(
    (field) => named.includes(field) || lacks(step.input.shape, field),
  );
  const output = contract.required_output_fields.filter((field) =>
    step.error ? named.includes(field) && !input.includes(field) : lacks(step.output.shape, field),
  );
  if (input.length + output.length === 0) return [];
  const detail = { contract: contract.name, input, output };
  const claims = claimOwnCost(step);
  return [
    {
      ...involving(trace, [step]),
      totalCost: totalClaimed(claims),
      cause: JSON.stringify(detail),
      title: `${step.name} broke the contract ${contract.name}`,
      severity: step.error ? "high" : "medium",
      confidence: "high",
      basis: "measured",
      claims,
      detail,
      evidence: [
        {
          spanId: step.id,
          type: "spec_violation",
          message: `In ${step.name}, ${describeMissing(detail)}.`,
          attributes: {
            wasted: true,
            contract: contract.name,
            missing_input_fields: input,
            missing_output_fields: output,
          },
        },
      ],
    },
  ];
}
