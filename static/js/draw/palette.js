const SERIES_COUNT = 8;

/** @type {Map<string, string>} */
const themeCache = new Map();
addEventListener("restyle", () => themeCache.clear());

/** Returns the CSS custom property `--name` of the current theme. @param {string} name */
export function getThemeValue(name) {
  if (!themeCache.has(name)) {
    const style = getComputedStyle(document.documentElement);
    themeCache.set(name, style.getPropertyValue(`--${name}`).trim());
  }
  return /** @type {string} */ (themeCache.get(name));
}

const CANVAS_THEME_KEYS = [
  ..."sans mark-scale panel ink muted faint unassigned accent good bad".split(" "),
  ...Array.from({ length: SERIES_COUNT }, (_, i) => `series-${i}`),
];

/** Returns the theme values that the worker needs, since it cannot read CSS. */
export const getTheme = () => CANVAS_THEME_KEYS.map((name) => [name, getThemeValue(name)]);

/** @param {string[][]} theme */
export function setTheme(theme) {
  for (const [name, value] of theme) themeCache.set(name, value);
}

/** @param {Color} color */
export function getColorName(color) {
  if (typeof color === "string") return color;
  return color < 0 ? "unassigned" : `series-${color % SERIES_COUNT}`;
}

/** @param {Color} color */
export const getCssColor = (color) => getThemeValue(getColorName(color));

/** @param {Color} color */
export function getRgb(color) {
  const value = Number.parseInt(getCssColor(color).slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

/** Returns `color` packed as an ImageData pixel, with alpha 0. @param {Color} color */
export const getPackedColor = (color) =>
  getRgb(color).reduceRight((pixel, channel) => (pixel << 8) | channel);

/** Returns the scale factor of marks and labels; 1 except in presentation mode. */
export const getMarkScale = () => Number(getThemeValue("mark-scale"));

/** @param {number} [weight] @param {number} [scale] */
export const getLabelFont = (weight = 600, scale = 1) =>
  `${weight} ${14 * scale * getMarkScale()}px ${getThemeValue("sans")}`;
