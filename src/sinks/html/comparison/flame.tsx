import type { VNode } from "preact";
import type { DiffFrame } from "../../../model/baseline/baseline.js";
import { formatUsd } from "../../../model/format.js";
import { signedPercent, signedUsd } from "../../words/comparison.js";
import { fraction } from "../../words/report.js";
import { FlamePlot } from "../report/flame-plot.js";
import { percent } from "../report/parts.js";

// The report's flame graph, with its script and layout, coloured by the change in each frame's cost per run.

/** The larger side of each leaf, so that what is gone and what is new both show. */
function either(frame: DiffFrame): number {
  if (frame.children.length === 0) return Math.max(Number(frame.before_usd), Number(frame.after_usd));
  return frame.children.reduce((sum, child) => sum + either(child), 0);
}

const WIDTHS = [
  { id: "both", label: "Both", amount: either },
  { id: "before", label: "Before", amount: (frame: DiffFrame) => Number(frame.before_usd) },
  { id: "after", label: "After", amount: (frame: DiffFrame) => Number(frame.after_usd) },
];

const LEVELS = ["Total", "Workflow", "Agent", "Call", "Context"];
/** A frame that changes by this share of its cost gets the full colour. */
const FULL_COLOUR = 0.4;

export const DIFF_FLAME_STYLES = `
${WIDTHS.map(({ id }) => `.controls:has([value=${id}]:checked) + .plot .box { --share: var(--${id}) }`).join("\n")}
.box span.change { display: inline }
.up { --tint: var(--waste) }
.down { --tint: var(--spend) }
.box button:not(.match), .fill:is(.up, .down) { background: color-mix(in srgb, var(--tint) calc(.75 * var(--heat, 100%)), var(--line)) }`;

function Frame({ frame, parent, depth }: { frame: DiffFrame; parent: DiffFrame; depth: number }): VNode {
  const { name, before_usd, after_usd, change_usd, children } = frame;
  const [before, after, change] = [Number(before_usd), Number(after_usd), Number(change_usd)];
  const relative = before === 0 ? "new" : after === 0 ? "gone" : signedPercent(change / before);
  // Rounded down, so that siblings never outgrow their parent.
  const shares = WIDTHS.map(
    ({ id, amount }) => `--${id}:${Math.floor(1e6 * fraction(amount(frame), amount(parent))) / 1e6}`,
  );
  const amounts = `${formatUsd(before_usd)} → ${formatUsd(after_usd)} a run (${signedUsd(change_usd)}, ${relative})`;
  return (
    <div class="box" style={shares.join(";")}>
      <button
        type="button"
        class={change > 0 ? "up" : "down"}
        tabIndex={depth === 0 ? 0 : -1}
        title={`${depth > 0 ? `${LEVELS[depth]} ` : ""}${name}: ${amounts}`}
        style={`--heat:${percent(fraction(Math.abs(change), Math.max(before, after)) / FULL_COLOUR)}`}
      >
        <b>{name}</b>
        <span class="change">{relative}</span>
      </button>
      {children.length > 0 && (
        <div class="row">
          {children.map((child) => (
            <Frame frame={child} parent={frame} depth={depth + 1} />
          ))}
        </div>
      )}
    </div>
  );
}

export function DiffFlame({ flame }: { flame: DiffFrame }): VNode {
  return (
    <div class="card flame">
      <FlamePlot
        levels={LEVELS}
        measures={
          <fieldset class="switch" aria-label="Width shows the cost per run">
            {WIDTHS.map(({ id, label }, index) => (
              <label>
                <input type="radio" name="measure" value={id} checked={index === 0} />
                {label}
              </label>
            ))}
          </fieldset>
        }
      >
        <Frame frame={flame} parent={flame} depth={0} />
      </FlamePlot>
      <p class="scripted detail">Width is cost per run. Click a frame to zoom.</p>
      <p class="legend">
        <span>
          <i class="fill up" />
          Costs more
        </span>
        <span>
          <i class="fill down" />
          Costs less
        </span>
      </p>
    </div>
  );
}
