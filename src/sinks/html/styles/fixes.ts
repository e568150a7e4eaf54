export const FIX_STYLES = `
summary { cursor: pointer; list-style: none }
summary::-webkit-details-marker { display: none }
summary:hover { background: var(--sunken) }
.fix > summary::after, :is(.example, .more) > summary::before { content: ""; flex: none; width: 7px; height: 7px; border: solid var(--muted); border-width: 0 1.5px 1.5px 0; rotate: -45deg }
.fix[open] > summary::after, :is(.example, .more)[open] > summary::before { rotate: 45deg }

.card.fixes { padding: 0; overflow: clip }
.fixes > *, .more > .fix { margin: 0; border-top: 1px solid var(--line) }
.fixes > :first-child { border-top: 0 }
.more > summary { display: flex; align-items: center; gap: 19px; padding: 12px 28px; color: var(--link) }
.fix:target { box-shadow: inset 3px 0 var(--link) }
.fix > summary { display: grid; grid-template-columns: 24px 1fr 200px 10px; gap: 4px 14px; padding: 14px 20px }
.fix > summary::after { margin-top: 8px }
.rank { display: inline-block; width: 24px; border-radius: 12px; background: var(--frame); font-size: 12px; font-weight: 700; line-height: 24px; text-align: center; align-self: start }
a.rank { margin-left: 4px; color: var(--ink) }
.title { display: block; font-size: 16px; font-weight: 600 }
.title code { font-weight: inherit }
.cause { display: block; color: var(--muted); font-size: 14px }
.worth { text-align: right }
.worth > * { display: block }
.worth b { font-size: 18px; line-height: 24px; font-variant-numeric: tabular-nums }
.worth .track { display: flex; justify-content: end; height: 4px; margin: 2px 0 3px }

.body { padding: 2px 44px 18px 58px; font-size: 14px }
.body > h3, .remedy dt { color: var(--muted); font-size: 12px; font-weight: 600; letter-spacing: .03em; text-transform: uppercase }
.body > h3 { margin: 16px 0 4px }
.remedy { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 240px), 1fr)); gap: 12px 28px }
.foot { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 8px; margin-top: 12px }
.command { display: flex; align-items: center; gap: 6px }
.command code { padding: 4px 8px; user-select: all }

.example { margin-top: 4px; border: 1px solid var(--line); border-radius: 6px }
.example > summary { display: grid; grid-template-columns: 8px 1fr auto; align-items: center; gap: 0 12px; padding: 6px 12px }
.run { padding: 6px 14px 14px }
.run > * + * { margin-top: 10px }
.timeline table { font-size: 13px }
.timeline td { padding-block: 3px }
.timeline tr > :first-child { width: 32%; padding-left: 6px }
.timeline tr > :last-child { padding-right: 6px }
.timeline td:has(.track) { width: 46% }
.timeline tr:has(mark) { background: var(--marked) }
.timeline mark { background: none; color: var(--waste-ink); font-weight: 600 }
.span { display: block }
.proof { padding: 0; list-style: none }
.proof li + li { margin-top: 10px }
.preview { display: grid; grid-template-columns: 52px 1fr; align-items: baseline; margin-top: 4px }
.preview samp { max-height: 9.5em; padding: 5px 8px; border-radius: 4px; background: var(--sunken); overflow-y: auto; white-space: pre-wrap }

@media (max-width: 700px) {
  .fix > summary { grid-template-columns: 24px 1fr 10px; gap: 4px 10px; padding: 12px 14px }
  .worth { grid-area: 2 / 2; display: flex; align-items: baseline; gap: 8px; text-align: left }
  .worth b { flex: none }
  .worth .track { display: none }
  .body { padding: 2px 14px 14px }
  .example > summary { grid-template-columns: 8px 1fr }
  .example > summary .note { grid-column: 2 }
  .run { padding: 6px 8px 10px }
  .timeline :is(th, td):nth-child(3), .span .note { display: none }
  .timeline :is(th, td) + * { padding-left: 8px }
  .timeline td:first-child { min-width: 110px }
  .timeline td:has(.track) { min-width: 50px }
  .preview { display: block }
  .preview > * { display: block }
}`;
