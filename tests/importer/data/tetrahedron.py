"""Writes tetrahedron.exo: one cell at two times, in netCDF's classic format."""

import numpy as np
from scipy.io import netcdf_file

with netcdf_file("tetrahedron.exo", "w", version=2) as file:
    file.api_version = file.version = np.float32(5.1)
    file.floating_point_word_size = np.int32(8)
    file.file_size = np.int32(1)
    file.title = "one cell"
    file.remark = "a header that is longer than the values " * 80
    file.createDimension("time_step", None)
    sizes = {"len_string": 33, "len_name": 33, "num_dim": 3, "num_nodes": 4, "num_nod_per_el1": 4}
    ones = "num_elem num_el_blk num_el_in_blk1 num_elem_var num_side_sets num_side_ss1"
    for name, size in (sizes | dict.fromkeys(ones.split(), 1)).items():
        file.createDimension(name, size)

    def add(name: str, kind: str, dimensions: str, values: object) -> None:
        file.createVariable(name, kind, dimensions.split())[:] = values

    add("eb_status", "i", "num_el_blk", [1])
    add("eb_prop1", "i", "num_el_blk", [1])
    add("ss_status", "i", "num_side_sets", [1])
    add("ss_prop1", "i", "num_side_sets", [1])
    add("ss_names", "c", "num_side_sets len_name", [list("floor".ljust(33, "\0"))])
    add("elem_ss1", "i", "num_side_ss1", [1])
    add("side_ss1", "i", "num_side_ss1", [4])
    for axis, name in enumerate("xyz"):
        add("coord" + name, "d", "num_nodes", np.eye(4)[axis + 1])
    add("connect1", "i", "num_el_in_blk1 num_nod_per_el1", [[1, 2, 3, 4]])
    add("name_elem_var", "c", "num_elem_var len_name", [list("p".ljust(33, "\0"))])
    add("time_whole", "d", "time_step", [0.5, 2])
    add("vals_elem_var1eb1", "d", "time_step num_el_in_blk1", [[7], [8]])
    file.variables["connect1"].elem_type = "TETRA"
    file.variables["eb_prop1"].name = file.variables["ss_prop1"].name = "ID"
