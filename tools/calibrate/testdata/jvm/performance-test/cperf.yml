component: calibration-jvm
