name: Canine TPLO planning
description: >-
  Tibial plateau angle, saw size and rotation for a tibial plateau levelling osteotomy, on a
  mediolateral film that shows the stifle and the tarsus.

landmarks:
  - key: tarsal_centre
    label: Tarsal centre
    definition: The centre of the talocrural joint, in the middle of the trochlea of the talus.
    schematic: 0,120
  - key: eminence
    label: Intercondylar eminence
    definition: Midway between the tips of the two intercondylar tubercles. The saw is centred here.
    schematic: 0,0
  - key: plateau_cranial
    label: Cranial plateau
    definition: The cranial end of the joint surface of the medial tibial condyle.
    schematic: -8,-2
  - key: plateau_caudal
    label: Caudal plateau
    definition: The caudal end of the joint surface of the medial tibial condyle.
    schematic: 10,7
  - key: tuberosity
    label: Tibial tuberosity
    definition: The most cranial point of the tuberosity, where the patellar ligament inserts.
    schematic: -22,11

parameters:
  - key: saw_sizes
    label: Available saw radii
    value: [8, 10, 12, 15, 18, 20, 24, 27, 30, 33]
    unit: mm
  - key: target_tpa
    label: Target TPA
    value: 5
    unit: deg

constructions:
  - key: axis
    label: Tibial axis
    value: line(eminence, tarsal_centre)
    extend: 0.08
  - key: plateau
    value: line(plateau_cranial, plateau_caudal)
    extend: 0.7
  - key: level
    value: perpendicular(axis, intersect(axis, plateau))
    draw: false
  - key: reference
    label: Perpendicular to the axis
    value: line(project(plateau_cranial, level), project(plateau_caudal, level))
    extend: 0.8
  - key: point_30
    value: along(tuberosity, plateau_caudal, 0.30)
    draw: false
  - key: point_33
    value: along(tuberosity, plateau_caudal, 0.33)
    draw: false
  - key: ideal_radius
    value: (distance(eminence, point_30) + distance(eminence, point_33)) / 2
  - key: saw
    label: Saw cut
    value: circle(eminence, saw_size)
  - key: rotation_from
    label: Mark before rotation
    value: along(eminence, point_33, saw_size)
  - key: rotation_to
    label: Mark after rotation
    value: turn(rotation_from, eminence, tpa - target_tpa, tarsal_centre)
  - key: rotation_chord
    label: Rotation
    value: line(rotation_from, rotation_to)

measurements:
  - key: tpa
    label: Tibial plateau angle
    definition: >-
      Between the plateau and the perpendicular to the tibial axis; positive when the caudal end
      is the more distal.
    value: slope(plateau, axis)
    tolerances: [2, 4.8]
  - key: saw_size
    definition: >-
      The available radius nearest to the mean distance from the eminence to the points 30% and
      33% of the way from the tuberosity to the caudal plateau; the smaller on a tie.
    value: nearest(ideal_radius, saw_sizes)
  - key: rotation
    definition: The chord, on the saw's circle, that brings the plateau to the target angle.
    value: 2 * saw_size * sin((tpa - target_tpa) / 2)
    tolerances: [0.5, 1]

checks:
  - key: axis_direction
    expect: >-
      distance(plateau_cranial, eminence) < distance(plateau_cranial, tarsal_centre)
      and distance(plateau_caudal, eminence) < distance(plateau_caudal, tarsal_centre)
      and distance(tuberosity, eminence) < distance(tuberosity, tarsal_centre)
    message: >-
      The plateau and the tuberosity should be at the eminence's end of the tibia. Have the
      eminence and the tarsal centre changed places?
  - key: plateau_direction
    expect: offset(plateau_cranial, axis, tuberosity) > offset(plateau_caudal, axis, tuberosity)
    message: The cranial end of the plateau should be on the tuberosity's side. Are its ends swapped?
  - key: tpa_range
    expect: 0 deg <= tpa <= 50 deg
    message: The tibial plateau angle is outside 0° to 50°. Check the plateau and the axis.
  - key: saw_range
    expect: min(saw_sizes) <= ideal_radius <= max(saw_sizes)
    message: The radius that this tibia needs is outside the available saws. Check the scale.

schematic:
  femur: >-
    34,-47 34,-47 22,-41 8,-34 -3,-31 -10,-26 -12,-18 -9,-10 -3,-4 5,-1.5 12,-4 15,-10 13,-17 14,-22
    24,-29 39,-36 39,-36
  patella: -7,-34 -12.5,-32 -16.5,-25 -16.5,-18.5 -13.5,-21 -11.5,-26.5 -7.5,-31
  fabella: 15.5,-18 19,-19.5 21,-17 19,-14 16,-14.5
  fibula: >-
    11,13 14.5,13.5 14.5,18 11,28 7.5,55 5.5,85 5,108 5,118 2,119 2,108 3.3,85 5,55 8,28 9,18
  calcaneus: 3,119 9,115 17,112 24,110 27,113 25,118 16,122 8,128 2,134 -5,135 -5,129
  talus: 0,114 4.5,116 6,120.5 3,126 -3,130 -9,132 -11,128 -6.5,123 -5,116.5
  metatarsus: -12,130 -5,136 -6,139 -18,145 -32,153 -32,153 -36,146 -36,146 -22,137
  tibia: >-
    -8,-2 -3.5,-0.3 0,0 3,2.8 10,7 11.5,10.5 8,15 3.5,23 1,36 0.3,55 1,78 2.3,98 4.5,109 6,115.5
    3,114 0,113 -4,114.3 -6.5,117 -6.7,110 -6.3,98 -7.5,78 -9.5,56 -13,39 -18,26 -21,17 -22,11
    -19,6 -13,1
