<visSpec version="1">
  <viewing_parameters>
    <lighting ambient="0.2" diffuse="0.6" specular="0.3" shininess="25" soft_gradient="0.01">
      <light direction="1 -2 3" intensity="0.9" />
      <light direction="-1 0 0" intensity="0.2" />
    </lighting>
    <viewport_transform width="64" height="48" background="0 0.1 0.2">
      <camera frame="0" position="30 -40 20" look_at="8 8 8" up="0 0 1" projection="orthographic" view_height="30" />
      <camera frame="9" position="40 30 20" look_at="8 8 7" up="0 1 1" projection="orthographic" view_height="20" />
    </viewport_transform>
    <data_specific field="density" />
  </viewing_parameters>
  <raycasting step="0.25">
    <scale min="-0.5" max="1" />
    <color_scheme>
      <stop value="0" rgb="0.1 0.2 1" />
      <stop value="1" rgb="1 1 0.9" />
    </color_scheme>
    <interval_range to="-0.1" opacity="0.3" />
    <interval_range from="0.1" to="0.5" opacity="0" opacity_to="0.2" />
    <clip point="8 6 8" normal="0 -1 0" />
    <isosurface value="0.15" rgb="1 0.5 0" opacity="0.7" />
    <paths radius="0.2" rgb="0 1 0" color_scheme="plasma" />
  </raycasting>
</visSpec>
