-- The finite-time Lyapunov exponent at n x n x n points, over steps x dt of time.
-- Six particles start close around each point, and tell how the flow stretches space there.
CREATE VIEW Box AS
SELECT vec3(min(x), min(y), min(z)) AS low,
       vec3(max(x) - min(x), max(y) - min(y), max(z) - min(z)) AS size
FROM points($flow) WHERE time = $t0;

-- A flat flow gets two layers, so that the result is a volume.
CREATE VIEW Spacing AS
SELECT low, size, vec3(iif(size.x > 0, size.x, norm(size)), iif(size.y > 0, size.y, norm(size)),
                       iif(size.z > 0, size.z, norm(size))) / $n AS d
FROM Box;

CREATE VIEW Lattice AS
SELECT part_id AS id, d / 20 AS gap,
       low + vec3((x + 0.5) * d.x, (y + 0.5) * d.y, (z + 0.5) * d.z) AS point
FROM seed_lattice(vec3(0, 0, 0), vec3($n - 1, $n - 1, $n - 1), vec3($n, $n, $n)), Spacing
WHERE (size.x > 0 OR x < 1.5) AND (size.y > 0 OR y < 1.5) AND (size.z > 0 OR z < 1.5);

CREATE VIEW Sides (side, way) AS
VALUES (0, vec3(1, 0, 0)), (1, vec3(-1, 0, 0)), (2, vec3(0, 1, 0)), (3, vec3(0, -1, 0)),
       (4, vec3(0, 0, 1)), (5, vec3(0, 0, -1));

CREATE VIEW Spread AS
SELECT part_id / 6 AS id, sum(way.x * point) AS dx, sum(way.y * point) AS dy, sum(way.z * point) AS dz
FROM trace($flow, t0 => $t0, dt => $dt, steps => $steps, ends => true,
           seeds => (SELECT 6 * id + side AS id, point + abs(dot(gap, way)) * way AS point
                     FROM Lattice, Sides))
JOIN Sides ON side = part_id % 6
WHERE status IN ('done', 'stagnant')
GROUP BY part_id / 6 HAVING count(*) = 6;

SELECT point, ln(spectral_norm(dx / gap.x, dy / gap.y, dz / gap.z) / 2) / abs($steps * $dt) AS ftle
FROM Lattice LEFT JOIN Spread USING (id);
