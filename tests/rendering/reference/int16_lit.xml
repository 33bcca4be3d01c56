<visSpec version="1">
  <viewing_parameters>
    <lighting ambient="0.25" diffuse="0.8">
      <light direction="0.3 -0.7 0.65" intensity="0.8"/>
      <light direction="-2 0 1" intensity="0.3"/>
    </lighting>
    <viewport_transform width="50" height="37" background="0 0 0">
      <camera look_at="11 11 11.5" position="45 -38 37" up="0 0 1" fov="30"/>
    </viewport_transform>
  </viewing_parameters>
  <raycasting step="0.5">
    <scale min="-20000" max="30000"/>
    <color_scheme>
      <stop value="-10000" rgb="0.1 0.4 1"/>
      <stop value="5000" rgb="1 0.3 0"/>
      <stop value="20000" rgb="1 1 0.8"/>
    </color_scheme>
    <interval_range from="-12500" to="-7500" opacity="0" opacity_to="0.15"/>
    <interval_range from="-7500" to="-5000" opacity="0.05"/>
    <interval_range from="5000" to="35000" opacity="0.2" opacity_to="1"/>
  </raycasting>
</visSpec>
