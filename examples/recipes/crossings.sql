-- Where and when paths cross the plane through (x0, y0, z0) with the normal (nx, ny, nz).
CREATE VIEW Heights AS
SELECT part_id, step, time, point,
       dot(point - vec3($x0, $y0, $z0), vec3($nx, $ny, $nz)) AS height
FROM trace($flow, seeds => $seeds, dt => $dt, steps => $steps);

SELECT part_id, t1 + share * (t2 - t1) AS time, p1 + share * (p2 - p1) AS point, direction
FROM (SELECT a.part_id, a.time AS t1, b.time AS t2, a.point AS p1, b.point AS p2,
             a.height / (a.height - b.height) AS share, sign(b.height - a.height) AS direction
      FROM Heights a JOIN Heights b ON b.part_id = a.part_id AND b.step = a.step + 1
      WHERE (a.height < 0) <> (b.height < 0))
ORDER BY part_id, time;
