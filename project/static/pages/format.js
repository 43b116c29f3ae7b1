// Numbers, money and times in the page's language.

const language = document.documentElement.lang;

export const number = new Intl.NumberFormat(language).format;

export function dollars(amount) {
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {}; // one answer often costs under a cent
  return new Intl.NumberFormat(language, { style: "currency", currency: "USD", ...digits }).format(amount);
}

export const moment = (iso) => new Date(iso).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

export const day = (iso) => new Date(iso).toLocaleDateString(language, { month: "short", day: "numeric" });

const UNITS = Object.entries({ day: 86400, hour: 3600, minute: 60, second: 1 });

/** In the largest unit that says it exactly. */
export function duration(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds % size === 0);
  return new Intl.NumberFormat(language, { style: "unit", unit, unitDisplay: "long" }).format(seconds / size);
}
