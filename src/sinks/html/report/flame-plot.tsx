import type { ComponentChildren, VNode } from "preact";

interface Props {
  levels: readonly string[];
  /** The switch for what a frame's width shows. */
  measures: VNode;
  children: ComponentChildren;
}

/** The controls and frame that `enhanceFlame` brings to life. */
export function FlamePlot({ levels, measures, children }: Props): VNode {
  return (
    <>
      <div class="controls">
        {measures}
        <input class="scripted" type="search" placeholder="Search frames" aria-label="Search frames" />
        <output class="note matches" />
        <button class="scripted reset" type="button" disabled>
          Reset zoom
        </button>
      </div>
      <div class="plot">
        <div class="levels note" aria-hidden="true">
          {levels.map((level) => (
            <span>{level}</span>
          ))}
        </div>
        <div class="graph">{children}</div>
      </div>
    </>
  );
}
