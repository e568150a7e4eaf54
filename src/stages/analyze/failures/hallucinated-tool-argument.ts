import type { SchemaFault } from "../../../model/facts.js";
import type { Level } from "../../../model/finding.js";
import { formatList } from "../../../model/format.js";
import { asCode } from "../../../model/lesson-text.js";
import type { Step } from "../../../model/trace.js";
import type { Contract } from "../spec-violations.js";
import { lacks, specViolations } from "../spec-violations.js";
import { isCall, sequel, succeeded } from "./outcomes.js";
import { type Failure, failurePattern, withError } from "./pattern.js";

interface Fault {
  /** Completes "The agent called `tool`…". */
  what: string;
  keys: string[];
  type: string;
  confidence: Level;
}

const SCHEMA_WORDS: Record<SchemaFault["fault"], (keys: string) => string> = {
  undeclared_tool: () => "although no such tool was declared",
  unknown: (keys) => `with ${keys}, which its schema does not have`,
  missing: (keys) => `without ${keys}, which its schema requires`,
  wrong_type: (keys) => `with the wrong type for ${keys}`,
  not_in_enum: (keys) => `with a value for ${keys} that its schema does not list`,
};

const named = (keys: readonly string[]): string => formatList(keys.map((key) => `\`${key}\``));

/** An argument that breaks the tool's schema, that its error rejects by name, or that is an id from nowhere. */
export const hallucinatedToolArgument = failurePattern({
  kind: "hallucinated_tool_argument",
  help: "An argument that is invented or breaks the schema",
  meaning: "a tool argument was invented or breaks the schema",
  options: {},

  lesson(tool, { arguments: keys }) {
    const named = Array.isArray(keys) ? keys.toSorted().map(asCode) : [];
    const culprits = named.length > 0 ? ` An earlier call got ${formatList(named)} wrong.` : "";
    return `Call ${tool} only as it is declared, with values from the task or from earlier results.${culprits}`;
  },
  // A missing field that a contract reports is not reported here too.
  needs(_settings, { configured }) {
    const { enabled, contracts } = configured(specViolations);
    return { contracts: enabled ? contracts : [] };
  },
  detect(trace, { contracts }) {
    const failures = new Map<string, Failure>();
    trace.steps.forEach((step, index) => {
      const fault = isCall(step) && (step.error || step.request?.checks) ? findFault(step, contracts) : null;
      if (!fault) return;
      const cause = `${fault.type} ${fault.keys}`;
      const known = failures.get(`${step.name} ${cause}`);
      if (known) {
        known.steps.push(step);
        return;
      }
      const wasCorrected =
        !step.error || sequel(trace, index).some((later) => later.name === step.name && succeeded(later));
      failures.set(`${step.name} ${cause}`, {
        steps: [step],
        cause,
        variant: fault.type,
        message: `The agent called \`${step.name}\` ${fault.what}${step.error ? `, and it failed${withError(step)}` : ""}.`,
        severity: !wasCorrected ? "high" : fault.type === "invented" ? "medium" : "low",
        confidence: fault.confidence,
        facts: {
          tool: step.name,
          arguments: fault.keys,
          error: step.message,
          corrected: Boolean(step.error) && wasCorrected,
        },
      });
    });
    return [...failures.values()];
  },

  advise: ({ subject, detail }) => ({
    title: `Check the arguments of \`${subject}\``,
    change:
      detail.variant === "invented"
        ? `Have the agent look the value up before it calls \`${subject}\`, and reject an id that no earlier result or user turn holds.`
        : `Declare \`${subject}\` with a strict schema, use the provider's strict tool mode, and validate arguments before the call.`,
    test: `Replay this run up to the call, and assert that the arguments of \`${subject}\` are valid and come from the context.`,
  }),
});

function findFault(step: Step, contracts: readonly Contract[]): Fault | null {
  const { error } = step;
  const { faults = [], unseen } = step.request?.checks ?? {};
  const contracted = contracts
    .filter(({ name, span_name }) => (span_name ?? name) === step.name)
    .flatMap((contract) => contract.required_input_fields);

  if (error?.unknownTool)
    return { what: "although no such tool exists", keys: [], type: "undeclared_tool", confidence: "high" };
  if (error?.rejected)
    return {
      what: `with ${named(error.rejected)}, which it does not accept`,
      keys: error.rejected,
      type: "rejected",
      confidence: "high",
    };

  // A tool that ran although it was not declared shows only that the export lacks its definition.
  const breaches = faults.filter(({ fault, key }) =>
    fault === "undeclared_tool" ? error?.notFound : fault !== "missing" || !contracted.includes(key),
  );
  const type = breaches[0]?.fault;
  if (type && !error?.transient) {
    const keys = [...new Set(breaches.filter(({ fault }) => fault === type).map(({ key }) => key))];
    return { what: SCHEMA_WORDS[type](named(keys)), keys, type, confidence: error ? "high" : "medium" };
  }

  // An unseen id that the tool found is no invention. Some exports hold only a prompt's newest message.
  const { input, tokens } = step.requester ?? {};
  const hasHistory = input?.continues !== undefined || input?.prompt?.some(({ role }) => role === "user");
  if (unseen && error?.notFound && hasHistory) {
    const what = `with a value for ${named(unseen)} that never appeared in its context`;
    return { what, keys: unseen, type: "invented", confidence: tokens?.hidden ? "medium" : "high" };
  }

  const omitted =
    error?.missing?.filter(
      (key) => error.missingIsField && lacks(step.input.shape, key) && !contracted.includes(key),
    ) ?? [];
  return omitted.length > 0
    ? { what: `without ${named(omitted)}`, keys: omitted, type: "missing", confidence: "medium" }
    : null;
}
