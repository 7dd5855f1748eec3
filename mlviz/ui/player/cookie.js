// Lets a reloaded page know its visitor, with no secret in the address bar.

/**
 * With 0 days, until the browser closes.
 * @param {{data: {name: string, value: string, days: number, path: string}}} component
 */
export function mount({ data: { name, value, days, path } }) {
  const life = value ? (days ? `; max-age=${days * 86400}` : "") : "; max-age=0";
  const secure = location.protocol === "https:" ? "; secure" : "";
  document.cookie = `${name}=${value}; path=${path}; samesite=strict${life}${secure}`;
}
