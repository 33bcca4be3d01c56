<visSpec version="1">
  <viewing_parameters>
    <lighting ambient="0.3" diffuse="0.7" specular="0.4" shininess="30">
      <light direction="0.4 -0.6 0.7" intensity="1"/>
    </lighting>
    <viewport_transform width="1000" height="800" background="0.02 0.02 0.05">
      <camera position="90 -70 200" look_at="63.5 62 31.5" up="0 0 1" fov="30"/>
    </viewport_transform>
  </viewing_parameters>
  <raycasting step="0.25">
    <scale min="0" max="1"/>
    <color_scheme>
      <stop value="0.1" rgb="0.1 0.4 1"/>
      <stop value="0.2" rgb="0.2 0.8 1"/>
      <stop value="0.33" rgb="1 0.25 0.4"/>
      <stop value="0.5" rgb="1 0.8 0.3"/>
    </color_scheme>
    <interval_range from="0.13" to="0.16" opacity="0" opacity_to="0.15"/>
    <interval_range from="0.16" to="0.19" opacity="0.15" opacity_to="0"/>
    <interval_range from="0.3" to="0.34" opacity="0" opacity_to="0.15"/>
    <interval_range from="0.34" to="0.38" opacity="0.15" opacity_to="0"/>
    <interval_range from="0.5" to="0.55" opacity="0" opacity_to="0.9"/>
    <interval_range from="0.55" to="1.1" opacity="0.9"/>
  </raycasting>
</visSpec>
