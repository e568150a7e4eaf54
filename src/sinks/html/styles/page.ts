import { DARK, FONT, LIGHT, MONO } from "./theme.js";

export const PAGE_STYLES = `
:root { ${LIGHT}; color-scheme: light; scroll-padding-top: 64px }
@media screen { :root[data-theme=dark] { ${DARK}; color-scheme: dark } }
@media screen and (prefers-color-scheme: dark) { :root:not([data-theme]) { ${DARK}; color-scheme: dark } }
:root:not(.has-script) .scripted { display: none }

* { box-sizing: border-box; margin: 0; min-width: 0 }
body { --gutter: max(16px, 50% - 560px); background: var(--page); color: var(--ink); font: 15px/1.5 ${FONT}; overflow-wrap: anywhere }
a { color: var(--link); text-decoration: none }
a:hover { text-decoration: underline }
:focus-visible { outline: 2px solid var(--link); outline-offset: -2px }
code, samp { font: .88em/1.5 ${MONO} }
code { padding: 1px 4px; border-radius: 4px; background: var(--sunken) }
button, input { font: inherit; color: inherit }
button.scripted { padding: 3px 10px; border: 1px solid var(--line); border-radius: 6px; background: var(--surface); font-size: 13px; cursor: pointer; flex: none }
button.scripted:hover { background: var(--sunken) }
button.scripted:disabled { opacity: .45; pointer-events: none }

header { position: sticky; top: 0; z-index: 2; display: flex; align-items: center; gap: 4px 20px; padding: 10px var(--gutter); border-bottom: 1px solid var(--line); background: var(--surface) }
.brand { flex: 1; color: var(--muted) }
.brand b { margin-right: 6px; color: var(--ink) }
nav { display: flex; gap: 18px; overflow-x: auto; font-size: 14px; white-space: nowrap }
nav a { flex: none; color: var(--muted) }
main, footer { padding: 28px var(--gutter) }
section + section { margin-top: 36px }
section > * + * { margin-top: 12px }
h1 { margin-top: 2px; font-size: clamp(25px, 5vw, 36px); line-height: 1.2; letter-spacing: -.02em }
h2 { font-size: 20px; letter-spacing: -.01em }
h3 { font-size: 15px }
.lead { margin-top: 6px; font-size: 17px }

.card { padding: 18px 20px; border: 1px solid var(--line); border-radius: 10px; background: var(--surface) }
.card > * + * { margin-top: 12px }
.card > h3 + .note { margin-top: 0 }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)); gap: 12px }
.note { color: var(--muted); font-size: 13px; font-weight: 400 }
.notes { padding-left: 18px }
.clip { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }

.totals { margin-top: 18px }
.totals dl { display: grid; grid-template-columns: 1fr 1.6fr 1fr 1fr; gap: 16px 28px }
.totals dt { color: var(--muted); font-size: 13px; font-weight: 600 }
.totals .value { font-size: 26px; font-weight: 700; line-height: 1.3; letter-spacing: -.01em }
.totals .track { height: 10px; border-radius: 5px; background: var(--frame); overflow: hidden }
.totals a { white-space: nowrap }
.basis { display: block }
.basis b { color: var(--ink) }
:is(b, dd):is(.measured, .modelled, .assumed) { color: var(--waste-ink) }
:is(b, dd).potential { color: var(--potential) }
b.failure { color: var(--failure) }

/* The shadow at the right edge is covered once the table is scrolled to its end. */
.scroll { overflow-x: auto; background: linear-gradient(var(--surface) 0 0) right / 16px 100% no-repeat local,
  linear-gradient(to left, var(--line), transparent) right / 14px 100% no-repeat }
table { width: 100%; border-collapse: collapse; font-size: 14px }
th { color: var(--muted); font-size: 12px; font-weight: 600; text-align: left; white-space: nowrap }
th, td { padding: 5px 0 }
:is(th, td) + * { padding-left: 16px }
td { border-top: 1px solid var(--line) }
td:first-child { width: 21%; min-width: 130px }
td:has(.track) { width: 24%; min-width: 80px }
tbody tr:hover { background: var(--sunken) }

@media (max-width: 860px) {
  :root { scroll-padding-top: 88px }
  header { flex-wrap: wrap }
  nav { order: 1; width: 100% }
  .totals dl { grid-template-columns: 1fr 1fr; gap: 16px }
}
@media (max-width: 600px) {
  .card { padding: 14px }
  nav { justify-content: space-between; gap: 8px; font-size: 13px }
  .meaning { display: none }
  :is(#tables, #context) table:has(.track) :is(th, td):nth-child(2), #context .legend { display: none }
}`;

export const PRINT_STYLES = `
@media print {
  * { print-color-adjust: exact }
  body { --gutter: 0; background: none; font-size: 13px }
  header { position: static }
  nav, .scripted, .example:not([open]), .more > summary, .body:not(:has(.example[open])) > h3 { display: none }
  .card:not(.fixes), .fix, tr { break-inside: avoid }
  h2 { break-after: avoid }
}`;
