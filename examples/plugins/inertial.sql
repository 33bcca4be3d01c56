-- Heavy particles, released at rest. Takes the parameters flow, seeds, dt, tau and
-- number-iterations.
CREATE VIEW Particles AS SELECT *, vec3(0, 0, 0) AS particle_velocity FROM particles($seeds);
CREATE VIEW Geometry  AS SELECT * FROM cells($flow);
CREATE VIEW Velocity  AS SELECT * FROM velocities($flow);

Begin TCP procedure
  for i = 1 to number-iterations do
    select part-id, inertial(p.part-id, p.point, v.velocity)
    from Particles p, Geometry g, Velocity v
    where contains(p.point, g.tetrahedron) and
          matches(g.tetrahedron, v.point, p.time-instant)
end TCP procedure
