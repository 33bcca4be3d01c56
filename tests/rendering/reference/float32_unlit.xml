<visSpec version="1">
  <viewing_parameters>
    <viewport_transform width="50" height="37" background="0.2 0.5 1">
      <camera look_at="11 11 11.5" position="-20 50 -14" up="1 0.2 0" fov="42"/>
    </viewport_transform>
  </viewing_parameters>
  <raycasting step="0.8">
    <scale min="-0.001" max="0.003"/>
    <color_scheme>
      <stop value="-0.0002" rgb="0.1 0.4 1"/>
      <stop value="0.001" rgb="1 0.3 0"/>
      <stop value="0.0022" rgb="1 1 0.8"/>
    </color_scheme>
    <interval_range from="-0.0004" to="0" opacity="0" opacity_to="0.15"/>
    <interval_range from="0" to="0.0002" opacity="0.05"/>
    <interval_range from="0.001" to="0.0034" opacity="0.2" opacity_to="1"/>
  </raycasting>
</visSpec>
