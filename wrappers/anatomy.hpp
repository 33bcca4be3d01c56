#pragma once

#include <codims/dataset.hpp>
#include <memory>
#include <string>

// Medical formats disagree about the way that x and y point in a patient.
namespace codims {

// Where the axes of its positions point, such as "RAS". Empty if the format does not say.
std::string anatomical_space(const Dataset& dataset);

// The signs that turn its positions into those of another space. Throws if either is unknown.
Vec3 signs_toward(const Dataset& dataset, const std::string& space);

// A volume with its positions multiplied by the signs. Its values stay as they are.
std::shared_ptr<const Dataset> mirrored(const std::shared_ptr<const Dataset>& volume, Vec3 signs);

}  // namespace codims
