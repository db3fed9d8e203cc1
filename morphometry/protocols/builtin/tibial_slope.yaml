name: Posterior tibial slope
description: >-
  The slope of the medial tibial plateau on a lateral knee film, against four definitions of the
  tibial axis, and the Insall–Salvati ratio. Only the 50/150 mm axis needs a scale.

landmarks:
  - key: patella_proximal
    label: Proximal patella
    definition: The proximal end of the patella, farthest from its distal pole.
    schematic: -43,-68
  - key: patella_articular_distal
    label: Distal patellar joint surface
    definition: The distal end of the joint surface on the back of the patella.
    schematic: -39,-36
  - key: patella_distal_pole
    label: Distal pole of the patella
    definition: The tip of the patella, where the patellar tendon arises.
    schematic: -48,-24
  - key: plateau_anterior
    label: Anterior plateau
    definition: The anterior apex of the medial tibial plateau.
    schematic: -23,-4
  - key: plateau_posterior
    label: Posterior plateau
    definition: The posterior apex of the medial tibial plateau.
    schematic: 25,4
  - key: tubercle
    label: Tibial tubercle
    definition: The proximal edge of the tibial tubercle, where the patellar tendon inserts.
    schematic: -31,23
  - key: cortex_anterior
    label: Anterior cortex
    kind: line
    definition: The outer edge of the anterior cortex, from below the tubercle as far down as it shows.
    schematic: -30,38 -26,54 -23.5,80 -22,120 -21,182
  - key: cortex_posterior
    label: Posterior cortex
    kind: line
    definition: The outer edge of the posterior cortex, from the tubercle's level as far down as it shows.
    schematic: 16,32 10,54 7,80 5.5,120 4.5,182
  - key: circle_proximal
    label: Proximal circle
    kind: circle
    required: false
    definition: A circle that touches both cortices at the level of the tubercle.
    schematic: -8,38 13.5,38
  - key: circle_distal
    label: Distal circle
    kind: circle
    required: false
    definition: A circle that touches both cortices, as far down the shaft as the film allows.
    schematic: -8.2,165 4.8,165

constructions:
  - key: joint_line
    value: line(plateau_anterior, plateau_posterior)
    extend: 0.25
  - key: a
    label: A
    value: distance(tubercle, joint_line)
  - key: drop
    label: Distance A
    value: line(tubercle, project(tubercle, joint_line))
  - key: level_2a
    label: the level 2A
    value: parallel(joint_line, 2 * a, tubercle)
    draw: false
  - key: cut_2a
    label: Cut at 2A
    value: line(intersect(level_2a, cortex_anterior), intersect(level_2a, cortex_posterior))
  - key: middle_2a
    label: Midpoint at 2A
    value: midpoint(intersect(level_2a, cortex_anterior), intersect(level_2a, cortex_posterior))
  - key: level_3a
    label: the level 3A
    value: parallel(joint_line, 3 * a, tubercle)
    draw: false
  - key: cut_3a
    label: Cut at 3A
    value: line(intersect(level_3a, cortex_anterior), intersect(level_3a, cortex_posterior))
  - key: middle_3a
    label: Midpoint at 3A
    value: midpoint(intersect(level_3a, cortex_anterior), intersect(level_3a, cortex_posterior))
  - key: level_4a
    label: the level 4A
    value: parallel(joint_line, 4 * a, tubercle)
    draw: false
  - key: cut_4a
    label: Cut at 4A
    value: line(intersect(level_4a, cortex_anterior), intersect(level_4a, cortex_posterior))
  - key: middle_4a
    label: Midpoint at 4A
    value: midpoint(intersect(level_4a, cortex_anterior), intersect(level_4a, cortex_posterior))
  - key: level_50
    label: the level 50 mm
    value: parallel(joint_line, 50 mm, tubercle)
    draw: false
  - key: middle_50
    label: Midpoint at 50 mm
    value: midpoint(intersect(level_50, cortex_anterior), intersect(level_50, cortex_posterior))
  - key: level_150
    label: the level 150 mm
    value: parallel(joint_line, 150 mm, tubercle)
    draw: false
  - key: middle_150
    label: Midpoint at 150 mm
    value: midpoint(intersect(level_150, cortex_anterior), intersect(level_150, cortex_posterior))
  - key: axis_short
    label: Axis, 2A to 3A
    value: line(middle_2a, middle_3a)
    extend: 2
  - key: axis_long
    label: Axis, 2A to 4A
    value: line(middle_2a, middle_4a)
  - key: axis_calibrated
    label: Axis, 50 to 150 mm
    value: line(middle_50, middle_150)
  - key: axis_circles
    label: Axis through the circles
    value: line(centre(circle_proximal), centre(circle_distal))
    extend: 0.3

measurements:
  - key: slope_short
    label: Slope (2A/3A)
    definition: Against the axis through the shaft's midpoints at 2A and 3A, for short films.
    value: slope(joint_line, axis_short)
    tolerances: [1, 2]
    thresholds:
      - above: 12
        label: Increased slope
  - key: slope_long
    label: Slope (2A/4A)
    definition: Against the axis through the shaft's midpoints at 2A and 4A.
    value: slope(joint_line, axis_long)
    tolerances: [1, 2]
    thresholds:
      - above: 12
        label: Increased slope
  - key: slope_circles
    label: Slope (two circles)
    definition: Against the axis through the centres of the two circles.
    value: slope(joint_line, axis_circles)
    tolerances: [1, 2]
    thresholds:
      - above: 12
        label: Increased slope
  - key: slope_calibrated
    label: Slope (50/150 mm)
    definition: Against the axis through the shaft's midpoints at 50 and 150 mm.
    value: slope(joint_line, axis_calibrated)
    tolerances: [1, 2]
    thresholds:
      - above: 12
        label: Increased slope
  - key: insall_salvati
    label: Insall–Salvati ratio
    definition: The length of the patellar tendon over the length of the patella.
    value: distance(patella_distal_pole, tubercle) / distance(patella_proximal, patella_distal_pole)
    decimals: 2
    tolerances: [0.1]

checks:
  - key: plateau_direction
    expect: distance(tubercle, plateau_anterior) < distance(tubercle, plateau_posterior)
    message: The anterior end of the plateau should be on the tubercle's side. Are its ends swapped?
  - key: patella_direction
    expect: distance(tubercle, patella_distal_pole) < distance(tubercle, patella_proximal)
    message: The distal pole should be the end of the patella nearer the tubercle. Are they swapped?
  - key: circle_order
    expect: >-
      distance(centre(circle_proximal), joint_line) < distance(centre(circle_distal), joint_line)
    message: The proximal circle should be the one nearer the joint. Are the circles swapped?
  - key: slope_range
    expect: -5 deg <= slope_short <= 25 deg and -5 deg <= slope_circles <= 25 deg
    message: The slope is outside −5° to 25°. Check the plateau and the shaft.

exclusions:
  - key: short_tibia
    label: Tibia shorter than 3A
    when: >-
      reach(cortex_anterior, joint_line, tubercle) < 3 * a
      or reach(cortex_posterior, joint_line, tubercle) < 3 * a
  - key: condyle_overlap
    label: Femoral condyles overlap by less than 80%
  - key: poor_exposure
  - key: immature_skeleton

schematic:
  femur: >-
    2,-140 2,-140 -8,-110 -19,-80 -28,-62 -33,-46 -30,-28 -19,-14 -2,-6 16,-6 30,-14 35,-29 30,-43
    20,-51 18,-66 22,-95 32,-132 32,-132
  patella: -43,-68 -52,-65 -57,-52 -55,-36 -48,-24 -44,-30 -39,-36 -38,-50 -38.5,-62
  fibula: >-
    27,17 34,22 35,33 28,47 23,75 20,120 18,188 18,188 8,188 8,188 10,120 13,75 15,48 14,32 19,22
  tibia: >-
    -23,-4 -14,-2 -4,-3 2,-6 7,-1 16,3 25,4 28,11 24,21 16,32 10,54 7,80 5.5,120 4.5,188 4.5,188
    -21,188 -21,188 -22,120 -23.5,80 -26,54 -30,38 -32,30 -31,23 -28,12 -26.5,2
