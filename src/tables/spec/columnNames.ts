// What the name of a column, or a text in it, usually means.

/** Texts that stand for no value. The pattern is for DuckDB. */
export const PLACEHOLDER = String.raw`(?i)#?n/a|n\.?a\.?|nan|none|nil|-+|\?`;

export const isLikeId = (name: string): boolean =>
  /(^|[^a-z])(id|key|code|no|nr|number|sku|uuid)$|^id([^a-z]|$)/i.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, '_'));
