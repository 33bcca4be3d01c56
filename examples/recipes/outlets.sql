-- The share of the seeds that leaves through each named patch.
SELECT status, patch, count(*) AS particles, 1.0 * count(*) / $count AS share
FROM trace($flow, seeds => seed_patch($flow, $inlet, $count), dt => $dt, steps => $steps,
           ends => true)
GROUP BY status, patch ORDER BY particles DESC, patch;
