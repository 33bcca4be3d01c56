-- The finite-time Lyapunov exponent at n x n x n points, over steps x dt of time.
-- Six particles start close around each point, and tell how the flow stretches space there.
CREATE VIEW Box AS
SELECT vec3(min(x), min(y), min(z)) AS low, vec3(max(x), max(y), max(z)) AS high
FROM points($flow) WHERE time = $t0;

CREATE VIEW Lattice AS
SELECT part_id AS id, norm(high - low) / $n / 20 AS gap,
       low + vec3((x + 0.5) * (high.x - low.x), (y + 0.5) * (high.y - low.y),
                  (z + 0.5) * (high.z - low.z)) / $n AS point
FROM seed_lattice(vec3(0, 0, 0), vec3($n - 1, $n - 1, $n - 1), vec3($n, $n, $n)), Box;

CREATE VIEW Sides (side, way) AS
VALUES (0, vec3(1, 0, 0)), (1, vec3(-1, 0, 0)), (2, vec3(0, 1, 0)), (3, vec3(0, -1, 0)),
       (4, vec3(0, 0, 1)), (5, vec3(0, 0, -1));

CREATE VIEW Spread AS
SELECT part_id / 6 AS id,
       spectral_norm(sum(way.x * point), sum(way.y * point), sum(way.z * point)) AS spread
FROM trace($flow, seeds => (SELECT 6 * id + side AS id, point + gap * way AS point FROM Lattice, Sides),
           t0 => $t0, dt => $dt, steps => $steps, ends => true)
JOIN Sides ON side = part_id % 6
WHERE status IN ('done', 'stagnant')
GROUP BY part_id / 6 HAVING count(*) = 6;

SELECT point, ln(spread / (2 * gap)) / abs($steps * $dt) AS ftle
FROM Lattice LEFT JOIN Spread USING (id);
