export const FONT = "-apple-system,BlinkMacSystemFont,Segoe UI,Roboto,Liberation Sans,Arial,sans-serif";
export const MONO = "ui-monospace,SFMono-Regular,Menlo,Consolas,Liberation Mono,monospace";

/** Each colour in the light theme and in the dark. Spend is blue and waste orange, which colour-blind readers can tell apart. */
const COLOURS: Record<string, [light: string, dark: string]> = {
  page: ["#f6f7f9", "#0e1116"],
  surface: ["#ffffff", "#171b22"],
  sunken: ["#f1f3f6", "#212730"],
  line: ["#dfe3e9", "#2e3541"],
  ink: ["#171c26", "#e8ebf0"],
  muted: ["#5a6474", "#9ba6b6"],
  link: ["#1f5bc4", "#85b3ff"],
  spend: ["#5b86cc", "#5585d1"],
  light: ["#b5c9ea", "#344d75"],
  frame: ["#d5e1f5", "#283a57"],
  "frame-waste": ["#fbb684", "#96481a"],
  waste: ["#ea7330", "#f08848"],
  "waste-ink": ["#b5450b", "#ffa56e"],
  marked: ["#fff2e8", "#33231a"],
  measured: ["#c8440c", "#f26b35"],
  modelled: ["#f0913f", "#f5a962"],
  assumed: ["#d6b98c", "#a08d6c"],
  potential: ["#0d7d6c", "#45c4ae"],
  failure: ["#b82360", "#f57fb0"],
  match: ["#ffe25e", "#6e5c00"],
};

function variables(theme: 0 | 1): string {
  return Object.entries(COLOURS)
    .map(([name, pair]) => `--${name}:${pair[theme]}`)
    .join(";");
}

export const LIGHT = variables(0);
export const DARK = variables(1);

const TONES = "spend light frame frame-waste waste measured modelled assumed potential failure".split(" ");

/** A rule for each colour that a chart can be filled with. */
export function fills(rule: (tone: string) => string): string {
  return TONES.map(rule).join("\n");
}
