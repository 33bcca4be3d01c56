// Values as query text. Names and paths go into a query only through these.

export const sqlText = (text) => `'${text.replaceAll("'", "''")}'`;
export const sqlName = (name) => `"${name.replaceAll('"', '""')}"`;
export const sqlVector = (vector) => `vec3(${vector.join(', ')})`;

// The rows of a field's blocks.
export const sqlBlocks = (path, field) => `blocks(${sqlText(path)}, field => ${sqlText(field)})`;
