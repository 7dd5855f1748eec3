// Lets a reloaded page know its visitor, with no secret in the address bar.

/** @param {{data: {name: string, value: string, days: number}}} component With 0 days, until the browser closes. */
export function mount({ data: { name, value, days } }) {
  const life = value ? (days ? `; max-age=${days * 86400}` : "") : "; max-age=0";
  const secure = location.protocol === "https:" ? "; secure" : "";
  document.cookie = `${name}=${value}; path=/; samesite=strict${life}${secure}`;
}
