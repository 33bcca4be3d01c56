-- The share of the seeds that leaves through each outlet. The outlets are a table of name, x, y
-- and z, and a particle that has left counts for the nearest of those points.
CREATE VIEW Fates AS
SELECT part_id, status,
       iif(status = 'left_domain', arg_min(o.name, distance(point, vec3(o.x, o.y, o.z))), NULL) AS outlet
FROM trace($flow, seeds => $seeds, dt => $dt, steps => $steps, ends => true), $outlets o
GROUP BY part_id, status;

SELECT status, outlet, count(*) AS particles,
       1.0 * count(*) / (SELECT count(*) FROM particles($seeds)) AS share
FROM Fates GROUP BY status, outlet ORDER BY particles DESC, outlet;
