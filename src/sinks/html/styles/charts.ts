import { fills } from "./theme.js";

const FLAME_ROW = 40;

export const CHART_STYLES = `
${fills((tone) => `.fill.${tone} { background: var(--${tone}) }`)}
.track { display: flex; height: 12px }
.track .fill { min-width: 1px }
.legend { display: flex; flex-wrap: wrap; gap: 0 16px; color: var(--muted); font-size: 12px }
:is(.legend, .basis) .fill { display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px }

.bars { display: grid; grid-template-columns: fit-content(40%) 1fr auto auto; gap: 5px 12px; padding: 0; font-size: 14px }
.bars li { display: grid; grid-column: 1 / -1; grid-template-columns: subgrid; align-items: center }
.bars .total { font-weight: 600 }
.bars .track { height: 14px }

.trend { display: flex; gap: 8px; height: 230px; padding: 10px 0 22px }
.axis { display: flex; flex: none; flex-direction: column; justify-content: space-between; line-height: 0; text-align: right }
.columns { display: flex; flex: 1; border-block: 1px solid var(--line); background: linear-gradient(var(--line), var(--line)) center / 100% 1px no-repeat }
.columns > div { position: relative; display: flex; flex: 1; flex-direction: column; align-items: center; justify-content: end }
.columns > div:hover { background: var(--sunken) }
.columns .fill { width: 76% }
.columns .note { position: absolute; top: calc(100% + 4px); font-size: 12px; white-space: nowrap }

.controls { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 12px; font-size: 13px }
.controls [type=search] { width: 200px; padding: 4px 10px; border: 1px solid var(--line); border-radius: 6px; background: var(--surface) }
.matches { flex: 1 0 auto }
.switch { display: flex; padding: 2px; border: 0; border-radius: 7px; background: var(--sunken) }
.switch label { position: relative; padding: 3px 12px; border-radius: 5px; color: var(--muted) }
.switch input { position: absolute; inset: 0; width: 100%; height: 100%; opacity: 0; cursor: pointer }
.switch label:has(:checked) { background: var(--surface); box-shadow: 0 0 0 1px var(--line); color: var(--ink) }
.switch label:has(:focus-visible) { outline: 2px solid var(--link) }
.switch label:has(:disabled) { opacity: .45; pointer-events: none }

.plot { display: flex; gap: 10px }
.levels { display: grid; flex: none; font-size: 12px; line-height: ${FLAME_ROW}px }
.graph { flex: 1 }
.row { display: flex }
.box { flex: none; width: calc(100% * var(--share)); overflow: clip }
.box.zoomed { width: 100% }
.above > .row > :not(.zoomed), .box span { display: none }
.box button { display: block; container-type: inline-size; width: 100%; height: ${FLAME_ROW}px; padding: 0; border: 0; overflow: clip;
  background: linear-gradient(90deg, var(--frame-waste) var(--wasted, 0%), var(--frame) 0); box-shadow: inset -1px -1px var(--surface);
  font-size: 12px; text-align: left; line-height: 16px; white-space: nowrap; cursor: pointer }
.box button > * { margin: 0 3px 0 6px; overflow: clip; text-overflow: ellipsis }
.box b { display: block; font-weight: 600 }
.box button:hover { box-shadow: inset 0 0 0 1.5px var(--ink) }
.box button.match { background: var(--match) }
.above > button { opacity: .6 }
${["usd", "tokens", "time"]
  .map(
    (measure) => `.controls:has([value=${measure}]:checked) + .plot .box { --share: var(--${measure}) }
.controls:has([value=${measure}]:checked) + .plot .${measure} { display: block }`,
  )
  .join("\n")}
@container (max-width: 42px) { .box button > * { visibility: hidden } }
.detail { min-height: 21px; font-size: 14px }

@media (max-width: 600px) {
  .levels { display: none }
  .bars { grid-template-columns: fit-content(46%) 1fr auto; gap: 5px 8px }
  .bars .note { display: none }
  .columns .note { font-size: 10px }
}`;
