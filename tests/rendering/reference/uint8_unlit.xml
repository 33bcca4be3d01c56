<visSpec version="1">
  <viewing_parameters>
    <viewport_transform width="50" height="37" background="0.2 0.5 1">
      <camera look_at="11 11 11.5" position="-20 50 -14" up="1 0.2 0" fov="42"/>
    </viewport_transform>
  </viewing_parameters>
  <raycasting step="0.8">
    <scale min="0" max="255"/>
    <color_scheme>
      <stop value="51" rgb="0.1 0.4 1"/>
      <stop value="127.5" rgb="1 0.3 0"/>
      <stop value="204" rgb="1 1 0.8"/>
    </color_scheme>
    <interval_range from="38.25" to="63.75" opacity="0" opacity_to="0.15"/>
    <interval_range from="63.75" to="76.5" opacity="0.05"/>
    <interval_range from="127.5" to="280.5" opacity="0.2" opacity_to="1"/>
  </raycasting>
</visSpec>
