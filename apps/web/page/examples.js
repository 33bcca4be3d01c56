// Queries to start from, written for the data set that is open. Each is a title and a text.

import { scene, sceneTime } from './scene.js';
import { sqlBlocks, sqlText } from './sql.js';
import { traceRelation } from './tracing.js';

function fieldExamples() {
  const blocks = sqlBlocks(scene.path, scene.field);
  const now = scene.data.times.length > 1 ? `\n  WHERE time = ${sceneTime()}` : '';
  return [
    [
      'Histogram',
      `SELECT (low + high) / 2 AS value, count\nFROM histogram((\n  SELECT *\n  FROM ${blocks}${now}\n), bins => 64)`,
    ],
    [
      'Range at each time',
      `SELECT time, min(min_value) AS least, max(max_value) AS greatest\nFROM ${blocks}\nGROUP BY time ORDER BY time`,
    ],
    [
      'A picture',
      `SELECT composite(raycast(block, visspec())) AS picture\nFROM ${blocks}\nWHERE time = ${sceneTime()}`,
    ],
  ];
}

function flowExamples(paths) {
  return [
    [
      'Residence times',
      `SELECT part_id, max(time) - min(time) AS residence\nFROM ${paths}\nGROUP BY part_id ORDER BY residence DESC`,
    ],
    [
      'How particles end',
      `SELECT status, count(*) AS particles\nFROM ${paths}\nWHERE status IS NOT NULL GROUP BY status`,
    ],
    [
      'Spread of the particles',
      `SELECT step, max(z) - min(z) AS spread, avg(z) AS mean_z\nFROM ${paths}\nGROUP BY step ORDER BY step`,
    ],
    [
      'Lengths of the paths',
      `WITH hops AS (
  SELECT part_id, distance(point, lag(point) OVER (PARTITION BY part_id ORDER BY step)) AS hop
  FROM ${paths})
SELECT part_id, sum(hop) AS length FROM hops GROUP BY part_id`,
    ],
  ];
}

const withoutData = [
  [
    'A damped wave',
    `-- Run with Ctrl+Enter, and then try Plot.
SELECT i / 20.0 AS t, exp(-i / 150.0) * cos(i / 8.0) AS height
FROM range(500)`,
  ],
  [
    'A procedure: the Lorenz system',
    `BEGIN lorenz PROCEDURE
  FOR i = 1 TO 5000 DO
    SELECT x + 0.005 * 10 * (y - x) AS x,
           y + 0.005 * (x * (28 - z) - y) AS y,
           z + 0.005 * (x * y - 8 * z / 3) AS z
    FROM (VALUES (1.0, 1.0, 20.0)) AS start (x, y, z)
END lorenz PROCEDURE`,
  ],
];

export function examples() {
  if (!scene.data) return withoutData;
  const paths = scene.seeds && traceRelation();
  return [
    ...(paths ? flowExamples(paths) : []),
    ...(scene.field ? fieldExamples() : []),
    ['Points and their values', `SELECT * FROM points(${sqlText(scene.path)}) LIMIT 1000`],
    ...withoutData,
  ];
}
