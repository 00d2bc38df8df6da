component: calibration-orders
