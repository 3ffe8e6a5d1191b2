/** Four significant digits, with a real minus sign. */
export function figure(value, digits = 4) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const text = size && (size < 1e-4 || size >= 1e7) ? rounded.toExponential() : String(rounded);
  return text.replaceAll("-", "−").replace("e+", "e");
}

export const signed = (value, digits) => (value > 0 ? "+" : "") + figure(value, digits);

export const count = (value) => value.toLocaleString("en");

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Where a value lies on an axis, from 0 to 1. */
export const along = ({ low, high }, value) => (value - low) / (high - low);

/** Round values on an axis, at most `most` gaps of them. */
export function ticks({ low, high }, most) {
  const least = (high - low) / most;
  const decade = 10 ** Math.floor(Math.log10(least));
  const gap = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= least);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => (first + i) * gap);
}

const TYPES = { float64: Float64Array, int16: Int16Array, uint8: Uint8Array };

/** Undo Python's `page.to_json`: each packed NumPy array becomes nested arrays. */
export function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(unpack);
  if (!value.dtype) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, unpack(part)]));
  const text = atob(value.bytes);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return nest(new TYPES[value.dtype](bytes.buffer), value.shape);
}

function nest(flat, [length, ...rest]) {
  if (!rest.length) return flat;
  const size = flat.length / length;
  return Array.from({ length }, (_, i) => nest(flat.subarray(i * size, (i + 1) * size), rest));
}
