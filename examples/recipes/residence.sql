-- How long particles stay in a flow. For those that have not left, it is only a lower bound.
SELECT status, count(*) AS particles, avg(stay) AS mean, median(stay) AS median, max(stay) AS longest
FROM (SELECT part_id, max(status) AS status, max(time) - min(time) AS stay
      FROM trace($flow, seeds => $seeds, dt => $dt, steps => $steps, every => $steps)
      GROUP BY part_id)
GROUP BY status ORDER BY status;
