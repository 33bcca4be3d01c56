-- How the cloud of particles rises and spreads, once for each unit of time.
SELECT step / 100 AS time,
       count(*) AS particles,
       round(avg(point.z), 3) AS mean_height,
       round(stddev(point.z), 3) AS spread
FROM trace('build/demo/vortex.pvd', seeds => 'build/demo/seeds.csv', dt => 0.01, steps => 800)
WHERE step % 100 = 0
GROUP BY step
ORDER BY step;
