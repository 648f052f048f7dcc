/** The part of JSON Schema that `plainSchema` produces, with its two keys of our own. */
export interface Schema {
  $schema?: string;
  $ref?: string;
  type?: string | string[];
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  kind?: 'size' | 'duration';
  hasShortForm?: boolean;
}
