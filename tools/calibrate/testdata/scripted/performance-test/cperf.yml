component: calibration-scripted
